-- Gives a ticket to the first node that asks: its job, its seal, and how long it waited.
local id, claimant = unpack(args)
local ticket = key("shot", id)
local job, seal, opened, holder = unpack(redis.call("HMGET", ticket, "job", "seal", "opened", "holder"))
if not job or (holder and holder ~= claimant) then return false end
redis.call("HSET", ticket, "holder", claimant)
return { job, seal, math.max(0, now_ms() - opened) }
