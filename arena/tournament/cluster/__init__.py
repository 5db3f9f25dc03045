"""Plays tasks on Dask workers that share no disk with this machine.

`client` runs here, and sends each task as a `parcel` to the `crew` on a Dask worker, which hands
it to a `player` process.
"""
