-- Gives {1 if the run is in progress, its epoch, its next events}. A cursor of another epoch starts over.
local run, cursor_epoch, after, count = unpack(args)
local epoch = redis.call("GET", key("run", run, "epoch")) or ""
if epoch ~= cursor_epoch then after = 0 end
return {
  redis.call("SISMEMBER", key("runs"), run),
  epoch,
  redis.call("XRANGE", key("run", run, "events"), "(0-" .. after, "+", "COUNT", count),
}
