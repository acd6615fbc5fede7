{{ include "trainyard.webhooks" (dict "root" .) }}
