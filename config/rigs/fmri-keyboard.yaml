description: A scanner whose button box and pulses arrive as key presses.
display:
  monitor: 1                # 2 for a projector beside the operator's screen
  refresh_hz: 60            # the measured rate must agree within 2 %
  mirror_horizontal: false  # true if the participant's mirror swaps left and right
responses:
  left: [1, b]
  right: [2, y]
  down: [3, g]
  up: [4, r]
pointer: false
sound: none
scanner:
  pulse: 5
  dummies_send_pulses: false  # ask the physicist: this decides which pulse is time zero
