-- Adds the holder's report under its number, and wakes the worker.
local id, claimant, number, report = unpack(args)
local ticket = key("shot", id)
local holder, audience = unpack(redis.call("HMGET", ticket, "holder", "audience"))
if holder ~= claimant then return false end
redis.call("HSET", ticket, number, report)
ring(audience, id)
return 1
