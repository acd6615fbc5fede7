{{ include "trainyard.crds" . }}
