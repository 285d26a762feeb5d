# A cluster as a team would write it, with managed node groups, add-ons, access entries and a Pod Identity.

provider "aws" {
  region                  = "eu-central-1"
  skip_metadata_api_check = true
  max_retries             = 1
  default_tags {
    tags = { team = "payments", ManagedBy = "terraform" }
  }
}

variable "vpc_id" {}
variable "subnet_ids" { type = list(string) }
variable "key_arn" {}

locals {
  roles = {
    cluster = { service = "eks", policy = "AmazonEKSClusterPolicy" }
    nodes   = { service = "ec2", policy = "AmazonEKSWorkerNodePolicy" }
    api     = { service = "pods.eks", policy = "AmazonS3ReadOnlyAccess" }
  }
  people = { ada = "AmazonEKSClusterAdminPolicy", bob = "AmazonEKSViewPolicy", eve = "AmazonEKSAdminViewPolicy" }
}

resource "aws_iam_role" "of" {
  for_each = local.roles
  name     = "theirs-${each.key}"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "${each.value.service}.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "of" {
  for_each   = local.roles
  role       = aws_iam_role.of[each.key].name
  policy_arn = "arn:aws:iam::aws:policy/${each.value.policy}"
}

resource "aws_security_group" "nodes" {
  name   = "theirs-nodes"
  vpc_id = var.vpc_id
  tags   = { "kubernetes.io/cluster/shop" = "owned" }
}

resource "aws_eks_cluster" "main" {
  name                      = "shop"
  version                   = "1.35"
  role_arn                  = aws_iam_role.of["cluster"].arn
  enabled_cluster_log_types = ["api"]
  depends_on                = [aws_iam_role_policy_attachment.of]
  access_config {
    authentication_mode = "API_AND_CONFIG_MAP"
  }
  vpc_config {
    subnet_ids = var.subnet_ids
  }
  encryption_config {
    resources = ["secrets"]
    provider {
      key_arn = var.key_arn
    }
  }
}

resource "aws_launch_template" "web" {
  name                   = "theirs-web"
  instance_type          = "m6i.large"
  vpc_security_group_ids = [aws_security_group.nodes.id]
  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 2
  }
  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      volume_size = 80
      volume_type = "gp3"
      throughput  = 250
    }
  }
  user_data = base64encode(<<-END
    MIME-Version: 1.0
    Content-Type: multipart/mixed; boundary="//"

    --//
    Content-Type: text/x-shellscript

    #!/bin/bash
    echo "$${HOSTNAME}" >/etc/motd
    --//
    Content-Type: application/node.eks.aws

    apiVersion: node.eks.aws/v1alpha1
    kind: NodeConfig
    spec:
      kubelet:
        config: { maxPods: 25 }
      containerd: { config: "version = 2" }
    --//--
  END
  )
}

resource "aws_eks_node_group" "web" {
  cluster_name           = aws_eks_cluster.main.name
  node_group_name_prefix = "Web_"
  node_role_arn          = aws_iam_role.of["nodes"].arn
  subnet_ids             = var.subnet_ids
  labels                 = { tier = "web" }
  launch_template {
    id      = aws_launch_template.web.id
    version = aws_launch_template.web.latest_version
  }
  scaling_config {
    min_size     = 1
    max_size     = 4
    desired_size = 2
  }
}

resource "aws_eks_node_group" "jobs" {
  cluster_name    = aws_eks_cluster.main.name
  node_group_name = "jobs"
  node_role_arn   = aws_iam_role.of["nodes"].arn
  subnet_ids      = [var.subnet_ids[0]]
  capacity_type   = "SPOT"
  instance_types  = ["m6i.large", "m5.large"]
  taint {
    key    = "jobs"
    effect = "NO_EXECUTE"
  }
  scaling_config {
    min_size     = 1
    max_size     = 1
    desired_size = 1
  }
}

resource "aws_eks_addon" "of" {
  for_each = {
    vpc-cni            = jsonencode({ env = { WARM_IP_TARGET = "2" } })
    coredns            = null
    aws-ebs-csi-driver = null
  }
  cluster_name                = aws_eks_cluster.main.name
  addon_name                  = each.key
  configuration_values        = each.value
  resolve_conflicts_on_create = "OVERWRITE"
  depends_on                  = [aws_eks_node_group.web]
}

resource "aws_eks_access_entry" "of" {
  for_each      = local.people
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = "arn:aws:iam::210987654321:role/${each.key}"
}

resource "aws_eks_access_policy_association" "of" {
  for_each      = local.people
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_eks_access_entry.of[each.key].principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/${each.value}"
  access_scope {
    type       = each.key == "bob" ? "namespace" : "cluster"
    namespaces = each.key == "bob" ? ["shop"] : null
  }
}

resource "aws_eks_pod_identity_association" "api" {
  cluster_name    = aws_eks_cluster.main.name
  namespace       = "shop"
  service_account = "api"
  role_arn        = aws_iam_role.of["api"].arn
}
