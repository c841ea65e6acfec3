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

data "aws_caller_identity" "me" {}

data "aws_instance" "web" {
  instance_tags = { role = "web" }
}

data "aws_vpc" "web" {
  tags = { role = "web" }
}

data "aws_subnet" "web" {
  vpc_id = data.aws_vpc.web.id
  tags   = { role = "web" }
}

data "aws_security_group" "web" {
  tags = { role = "web" }
}

data "aws_ami" "web" {
  owners = ["self"]

  filter {
    name   = "tag:role"
    values = ["web"]
  }
}

data "aws_ebs_volume" "web" {
  filter {
    name   = "tag:role"
    values = ["web"]
  }
}

output "account" {
  value = data.aws_caller_identity.me.account_id
}

output "web" {
  value = {
    instance       = data.aws_instance.web
    vpc            = data.aws_vpc.web
    subnet         = data.aws_subnet.web
    security-group = data.aws_security_group.web
    image          = data.aws_ami.web
    volume         = data.aws_ebs_volume.web
  }
}
