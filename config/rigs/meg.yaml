# An example: copy it, then put in your own ports. `trialrig check-rig` lists those that it finds.
description: An MEG room with a back-projection screen, a serial fORP and a parallel port for markers.
display:
  monitor: 2                # the projector; 1 is the operator's screen
  refresh_hz: 60            # the measured rate must agree within 2 %
  mirror_horizontal: true   # the picture is seen from behind
  width_cm: 48              # these two let a protocol give sizes in degrees
  distance_cm: 80
  photodiode: {corner: top_left, size_px: 80}  # record it on a spare channel, for the projector's delay
inputs:
  forp:
    kind: forp-changes      # program 2, which tells of releases too
    serial_number: YOUR-ADAPTER
responses:
  left: forp.blue
  right: forp.yellow
  down: forp.green
  up: forp.red
pointer: false
sound: none
markers:
  - kind: parallel
    address: /dev/parport0  # on Windows, the port's address, such as 0x0378
    pulse_ms: 5             # the pulse and the gap must each last two of the recording's samples
    gap_ms: 5
