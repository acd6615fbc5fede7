{{ include "trainyard.installCheck" . }}
