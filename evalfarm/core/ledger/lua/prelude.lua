-- Put before every script. The keys, after the farm's prefix:
--
--   leader             the scheduler that dispatches; expires
--   admission          held while a run starts, or while prune decides; expires
--   runs               set of the runs in progress
--   members:QUEUE      hash of worker or capture node to "slots busy deadline"
--   queue:QUEUE        dramatiq's list of message ids
--
-- A job in flight, RUN/ID, has a hash and is in exactly one of three places, in this order:
--
--   job:RUN/ID         hash: job, released, try, spent, batch
--   queued             sorted set of jobs that nobody holds, by when they were last sent
--   leases             sorted set of jobs that a worker holds, by deadline
--   reports            hash of job to report, until the scheduler has stored it; empty for a lost lease
--
--   run:RUN:epoch      names this numbering of the run's events; ends in "+" if attempts ended before it
--   run:RUN:events     stream, numbered 0-1, 0-2, ...
--   run:RUN:reports    list of the reports that are in the store's journal
--   run:RUN:journal    set of the journal's keys that are in that list
--   run:RUN:pins       hash of what must be the same for all attempts, such as an agent's version
--   run:RUN:cancelled
--
--   shot:ID            hash: a shot's ticket, which core/shots/ describes

local prefix = ARGV[1]
local args = {}
for i = 2, #ARGV do args[i - 1] = ARGV[i] end

local MAX_EVENTS = 100000

local function key(...)
  return prefix .. table.concat({...}, ":")
end

local function now_ms()
  local time = redis.call("TIME")
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function ring(audience, topic)
  redis.call("PUBLISH", key("bell", audience), topic)
end

local function run_of(job)
  return string.match(job, "^[^/]+")
end

local function is_cancelled(run)
  return redis.call("EXISTS", key("run", run, "cancelled")) == 1
end

local function leads(token)
  return redis.call("GET", key("leader")) == token
end

local function holds(job, try)
  return redis.call("HGET", key("job", job), "try") == try and redis.call("ZSCORE", key("leases"), job)
end

local function append_event(run, event)
  redis.call("XADD", key("run", run, "events"), "MAXLEN", "~", MAX_EVENTS, "0-*", "event", event)
end

-- The queued, the leased and the reported jobs.
local function in_flight()
  return {
    redis.call("ZRANGE", key("queued"), 0, -1),
    redis.call("ZRANGE", key("leases"), 0, -1),
    redis.call("HKEYS", key("reports")),
  }
end

local function forget_job(job)
  redis.call("DEL", key("job", job))
  redis.call("ZREM", key("queued"), job)
  redis.call("ZREM", key("leases"), job)
  redis.call("HDEL", key("reports"), job)
end

-- Gives {members, slots, busy slots, waiting messages}.
local function capacity(queue)
  local entries, now = redis.call("HGETALL", key("members", queue)), now_ms()
  local count, all_slots, all_busy = 0, 0, 0
  for i = 1, #entries, 2 do
    local slots, busy, deadline = string.match(entries[i + 1], "(%d+) (%d+) (%d+)")
    if tonumber(deadline) > now then
      count, all_slots, all_busy = count + 1, all_slots + slots, all_busy + busy
    else
      redis.call("HDEL", key("members", queue), entries[i])
    end
  end
  return {count, all_slots, all_busy, redis.call("LLEN", key("queue", queue))}
end

