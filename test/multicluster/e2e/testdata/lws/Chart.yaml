apiVersion: v2
name: lws
description: An empty stand-in for a dependency that Trainer's chart leaves off.
version: 0.8.0
