"""Where labelled pairs come from: MRPC, PAWS, the starter corpus or a user's file."""
