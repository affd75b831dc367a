# An example: copy it, then put in your own serial numbers. `trialrig check-rig` lists those that it finds.
description: An EEG booth with a Cedrus response pad and a Brain Products TriggerBox.
display:
  monitor: 2                # the booth's screen; 1 is the operator's
  refresh_hz: 120           # the measured rate must agree within 2 %
  width_cm: 53              # these two let a protocol give sizes in degrees
  distance_cm: 70
  photodiode: {corner: bottom_right, size_px: 60}  # a patch that turns white at each onset
inputs:
  pad:
    kind: cedrus
    serial_number: YOUR-PAD
responses:                  # `trialrig check-rig FILE --watch` names each button as you press it
  left: pad.1
  right: pad.2
  down: pad.3
  up: pad.4
  confirm: pad.5
pointer: false
markers:                    # every marker goes to every entry
  - kind: triggerbox        # or biosemi, mmbt-s, bbtk, parallel, ...: see `trialrig list devices`
    serial_number: YOUR-TRIGGERBOX
    pulse_ms: 10            # the pulse and the gap must each last two of the amplifier's samples
    gap_ms: 10
  # - kind: lsl             # a Lab Streaming Layer stream as well
  #   stream: Trialrig
