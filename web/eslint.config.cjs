// For `./check`. TypeScript, which knows the browser's globals, finds undefined names.
module.exports = [require("@eslint/js").configs.recommended, { rules: { "no-undef": "off" } }];
