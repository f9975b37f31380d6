return capacity(args[1])
