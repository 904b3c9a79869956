# One training across two pods of an Indexed Job. The image needs roster, PyTorch and train.py.
apiVersion: v1
kind: Service
metadata:
  name: train  # the pods' subdomain, in which they find each other as train-0.train and so on
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {job-name: train}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  backoffLimit: 0
  template:
    spec:
      subdomain: train
      restartPolicy: Never
      containers:
      - name: main
        image: my-training-image
        command: [bash, -c, "roster run --per node -- torchrun train.py"]
        env:
        - {name: ROSTER_MCA_ras_kubernetes_nodes, value: "2"}  # the same as completions
        resources:
          limits: {cpu: 2, memory: 2Gi}
          requests: {cpu: 250m, memory: 256Mi}
