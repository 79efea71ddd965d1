apiVersion: v2
name: gadgets
description: A CRD that is too large for a plain kubectl apply.
version: 1.0.0
