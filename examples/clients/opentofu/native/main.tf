terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "image" {}
variable "flavor" {}
variable "network" {}
variable "team" {}

resource "openstack_compute_instance_v2" "web" {
  name      = "web"
  image_id  = var.image
  flavor_id = var.flavor
  tags      = ["team=${var.team}"]

  network {
    uuid = var.network
  }
}

resource "openstack_blockstorage_volume_v3" "data" {
  name     = "data"
  size     = 1
  metadata = { "tag:team" = var.team }
}

resource "openstack_networking_network_v2" "backend" {
  name = "backend"
  tags = ["team=${var.team}"]
}

resource "openstack_networking_floatingip_v2" "public" {
  pool = "public"
  tags = ["team=${var.team}"]
}
