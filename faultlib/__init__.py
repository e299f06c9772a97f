"""Bearing fault diagnosis from vibration, with a finite-element twin as an extra source domain.

The public names live in the layers: `machines`, `signals`, `simulation`, `data`, `learning`,
`experiments`, `views` and `workflows`. Importing this package alone loads none of them.
"""

__version__ = "0.2.0"
