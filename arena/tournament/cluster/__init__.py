"""Runs tasks on Dask workers that share no disk with this machine.

`client` runs here, and sends each task as a `payload` to `node`, which runs on a Dask worker and
hands it to a `process`.
"""
