apiVersion: v2
name: trainyard-common
description: Templates that the Trainyard hub and worker charts share. Each links to this folder.
type: library
version: 0.1.0
