# An example: copy it, then put in your own serial number. `trialrig check-rig` lists those that it finds.
description: An fMRI room with a projector, and a Cedrus Lumina for both buttons and pulses.
display:
  monitor: 2                # the projector; 1 is the operator's screen
  refresh_hz: 60            # the measured rate must agree within 2 %
  mirror_horizontal: false  # true if the participant's mirror swaps left and right
  visible_area: {left: 0.1, top: 0.1, width: 0.8, height: 0.8}  # what the bore leaves in view
inputs:
  box:                      # your name for it; its buttons are then box.1 to box.4 and box.trigger
    kind: lumina            # or forp-characters, syncbox, ...: see `trialrig list devices`
    serial_number: YOUR-BOX # or `port: COM3`, which can change when the box is plugged in again
    baud: 115200            # as set on the controller
responses:                  # two buttons are enough for most tasks: leave out up and down
  left: box.1
  right: box.2
  down: box.3
  up: box.4
pointer: false
sound: none
scanner:
  pulse: box.trigger
  dummies_send_pulses: false  # ask the physicist: this decides which pulse is time zero
  pulses_per_volume: 1        # the number of slices, if each sends one
