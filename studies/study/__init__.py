"""The experiments of Giovannotti and Gammerman (2021), on MRPC's official split."""
