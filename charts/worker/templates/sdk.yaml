{{ include "trainyard.sdk" . }}
