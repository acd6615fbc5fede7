{{ include "trainyard.certificate" . }}
