terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "endpoint" {
  type = string
}

provider "aws" {
  endpoints {
    ec2 = var.endpoint
    iam = var.endpoint
    sts = var.endpoint
  }

  skip_metadata_api_check = true
  skip_region_validation  = true
}

variable "backup" {
  default = "daily"
}

data "aws_instances" "web" {
  instance_tags = { role = "web" }
}

resource "aws_ec2_tag" "backup" {
  for_each    = toset(data.aws_instances.web.ids)
  resource_id = each.key
  key         = "backup"
  value       = var.backup
}

output "addresses" {
  value = data.aws_instances.web.private_ips
}
