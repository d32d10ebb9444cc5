# Draws on an NVIDIA GPU, through the NVIDIA Container Toolkit:
#
#   docker compose -f docker/compose.yaml -f docker/compose.gpu.yaml up
services:
  orrery:
    environment:
      ORRERY_RENDER_DEVICE: gpu
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu, graphics, utility]
