-- Opens a shot's ticket.
local id, job, audience, life_ms = unpack(args)
local ticket = key("shot", id)
redis.call("HSET", ticket, "job", job, "audience", audience, "opened", now_ms())
redis.call("PEXPIRE", ticket, life_ms)
