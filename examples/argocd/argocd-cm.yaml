# Teaches Argo CD the health of a TrainJob. Merge it into the ConfigMap:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file argocd-cm.yaml
data:
  resource.customizations.health.trainer.kubeflow.org_TrainJob: |
    local health = {Complete = "Healthy", Failed = "Degraded", Suspended = "Suspended"}
    local result = {status = "Progressing", message = "waiting for the job to start"}
    for _, condition in ipairs((obj.status or {}).conditions or {}) do
      if condition.status ~= "False" then
        result = {status = health[condition.type] or "Progressing", message = condition.message}
        if condition.type == "Complete" or condition.type == "Failed" then
          break
        end
      end
    end
    return result
