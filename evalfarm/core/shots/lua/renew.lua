-- Shows the worker that the holder is alive.
local id, claimant = unpack(args)
local ticket = key("shot", id)
local holder, cleared = unpack(redis.call("HMGET", ticket, "holder", "cleared"))
if holder ~= claimant then return false end
redis.call("HINCRBY", ticket, "beats", 1)
return cleared and "cleared" or "held"
