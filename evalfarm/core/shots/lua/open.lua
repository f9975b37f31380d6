-- Opens a shot's ticket.
local id, job, audience, seal, life_ms = unpack(args)
local ticket = key("shot", id)
redis.call("HSET", ticket, "job", job, "audience", audience, "seal", seal, "opened", now_ms())
redis.call("PEXPIRE", ticket, life_ms)
