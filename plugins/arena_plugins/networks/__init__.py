"""The networks that learners share. `layers.py` describes them, and the rest follow from it.

Playing needs torch only for a module from `torch_modules.py`.
"""
