extends: sticsa-state
description: State-Trait Inventory for Cognitive and Somatic Anxiety, trait scale
