-- Gives the run's value for a name, which is the first one offered. An empty value only reads.
local job, try, name, value = unpack(args)
local pins = key("run", run_of(job), "pins")
if value ~= "" and holds(job, try) then redis.call("HSETNX", pins, name, value) end
return redis.call("HGET", pins, name)
