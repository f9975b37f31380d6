-- Starts the numbering of a run's events, unless it has one, and restores its pins: name, value, name...
local token, run, epoch = unpack(args, 1, 3)
if not leads(token) then return nil end
redis.call("SET", key("run", run, "epoch"), epoch, "NX")
for i = 4, #args, 2 do redis.call("HSETNX", key("run", run, "pins"), args[i], args[i + 1]) end
ring("schedulers", run)
return 1
