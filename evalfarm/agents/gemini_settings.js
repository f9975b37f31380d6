// With a base URL, Gemini CLI takes no key unless the user's settings say so. What they already say is kept.
const fs = require("fs");
const folder = `${process.env.GEMINI_CLI_HOME || process.env.HOME}/.gemini`;
const path = `${folder}/settings.json`;
const settings = fs.existsSync(path) ? JSON.parse(fs.readFileSync(path, "utf8")) : {};
((settings.security ??= {}).auth ??= {}).selectedType ??= "gemini-api-key";
(settings.privacy ??= {}).usageStatisticsEnabled ??= false;
fs.mkdirSync(folder, { recursive: true });
fs.writeFileSync(path, JSON.stringify(settings, null, 2));
