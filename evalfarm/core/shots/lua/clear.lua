-- Lets a journey send input.
local ticket = key("shot", args[1])
if redis.call("EXISTS", ticket) == 1 then redis.call("HSET", ticket, "cleared", 1) end
