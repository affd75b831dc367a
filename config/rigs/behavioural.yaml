# An example that runs as it is. Copy it to change the keys.
description: A testing room with one screen, a keyboard and a mouse.
display:
  monitor: 1
  # refresh_hz: 60          # give it, and a screen that runs at another rate is refused
  # window_px: [1280, 960]  # a window instead of the whole screen
responses:                  # any key in a list gives the response
  left: [left, f]
  right: [right, j]
  up: up
  down: down
  confirm: space
pointer: true               # clicks and touches count too
sound: optional             # `required` refuses a computer with no speaker
abort_key: escape
pause_key: f9
