# One sweep on a cluster of its own, for KubeRay 1.6 or later. Name your image (cluster/Dockerfile)
# and bucket, put the AWS_* variables in the secret `distdt-storage`, then:
#   kubectl apply -f cluster/rayjob.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: distdt-study
spec:
  # --workers asks for more CPUs than there are at first, which is what makes the cluster grow.
  entrypoint: python jobs/sweep.py jobs/study.toml --workers 32 --out s3://YOUR_BUCKET/runs/study
  backoffLimit: 1 # a second try resumes from the checkpoint
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0" # the image's RAY_VERSION
    authOptions:
      mode: token
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # the driver has the head to itself
      template:
        spec:
          containers:
            - name: head
              image: YOUR_REGISTRY/distdt:0.1.0
              envFrom:
                - secretRef:
                    name: distdt-storage
              resources:
                requests: { cpu: "2", memory: 8Gi }
                limits: { cpu: "2", memory: 8Gi }
    workerGroupSpecs:
      - groupName: workers
        replicas: 1
        minReplicas: 1
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: YOUR_REGISTRY/distdt:0.1.0
                envFrom:
                  - secretRef:
                      name: distdt-storage
                resources:
                  requests: { cpu: "4", memory: 16Gi }
                  limits: { cpu: "4", memory: 16Gi }
