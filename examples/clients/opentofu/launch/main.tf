terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "image" {}
variable "flavor" {}
variable "network" {}
variable "env" {}

resource "openstack_compute_instance_v2" "web" {
  name      = "web"
  image_id  = var.image
  flavor_id = var.flavor
  tags      = ["env=${var.env}"]

  network {
    uuid = var.network
  }
}
