"""The avatar service: from root trajectories to upper-body key frames that avoid the props."""
