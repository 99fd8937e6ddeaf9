# An autoscaling cluster on AWS, for Ray's cluster launcher. Push the image of cluster/Dockerfile
# and name it below, then:
#   ray get-auth-token --generate       # `ray up` copies the token to every node
#   ray up cluster/launcher.yaml
#   ray dashboard cluster/launcher.yaml # tunnels the jobs port to localhost:8265
cluster_name: distdt
auth_mode: token # needs Ray 2.61 or later, in the image and where `ray up` runs
max_workers: 16
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1

auth:
  ssh_user: ubuntu

docker:
  image: YOUR_REGISTRY/distdt:0.1.0
  container_name: distdt

head_node_type: head
available_node_types:
  head:
    resources: { CPU: 0 } # the driver has it to itself
    node_config:
      InstanceType: m7i.xlarge
  worker:
    min_workers: 0
    max_workers: 16
    resources: {}
    node_config:
      InstanceType: m7i.2xlarge
      InstanceMarketOptions: { MarketType: spot } # a reclaimed node's work goes to the others
      # To read and write s3://, name an instance profile that may:
      # IamInstanceProfile: { Arn: ... }

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --disable-usage-stats
    --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
