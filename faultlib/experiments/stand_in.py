"""A second twin that plays the machine where there is no measured data."""

from faultlib.machines import Rig


def stand_in(rig: Rig) -> Rig:
    """The rig with other supports, damping, load and surfaces, and with noise and hum."""
    return rig.changed(
        {
            "name": f"the stand-in for {rig.name}",
            "housing.support_stiffness": 2.2 * rig.housing.support_stiffness,
            "housing.stiffness_factor": 1.15,
            "shaft.support_stiffness": 0.6 * rig.shaft.support_stiffness,
            "damping": 0.015,
            "load": 1.3 * rig.load,
            "bearing.clearance": rig.bearing.clearance / 2,
            "contact.slip": 0.006,
            "excitation.waviness": 1.5e-7,
            "excitation.roughness": 1.6e-8,
            "sensor.noise": 0.12,
            "sensor.tones": [
                {"frequency": 300, "amplitude": 0.2},
                {"frequency": 4500, "amplitude": 0.9},
            ],
        }
    )
