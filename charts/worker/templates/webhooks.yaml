{{ include "trainyard.webhooks" (dict "root" . "exempt" (include "trainyard.linkUser" .)) }}
