{{ include "trainyard.metrics" . }}
