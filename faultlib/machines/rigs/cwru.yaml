# The drive end of the 2 hp motor at the Case Western Reserve University Bearing Data Center.
# "paper": Table 2 of the simulation-aided generalization paper. "assumed": not published.
# No value here was fitted to a recording; calibration does that.
format: 1
name: cwru
bearing:                    # SKF 6205
  balls: 9
  ball_diameter: 0.3126 in
  pitch_diameter: 1.537 in
  bore: 25 mm
  outer_diameter: 52 mm
  width: 15 mm
  clearance: 4 um           # assumed
  preload: 1 MPa            # paper
housing:                    # assumed
  hub_diameter: 70 mm
  diameter: 176 mm
  web_thickness: 7.5 mm
  rim_thickness: 8 mm
  rim_width: 46 mm
  support_stiffness: 1.0e+9
shaft:                      # assumed
  span: 230 mm
  rotor_diameter: 88 mm
  rotor_length: 104 mm
  support_stiffness: 1.0e+8
contact:
  inner_friction: 0.02      # paper
  outer_friction: 0.016     # paper
excitation:
  unbalance: 1.27e-3        # paper: 0.12 MPa on the bore's 25 × 15 mm, at 1797 rpm
sensor:
  position: 180 deg
  unit: g
damping: 0.0015             # paper
load: 500 N                 # paper
rpm: 1797
conditions: {A: 1797, B: 1772, C: 1750, D: 1730}   # 0, 1, 2 and 3 hp
states:
  healthy: healthy
  IR007: inner:0.007in
  RE007: ball:0.007in
  OR007: outer:0.007in
  IR014: inner:0.014in
  RE014: ball:0.014in
  OR014: outer:0.014in
  IR021: inner:0.021in
  RE021: ball:0.021in
  OR021: outer:0.021in
