-- Ends a ticket, which refuses all that its node still has to say.
redis.call("DEL", key("shot", args[1]))
