// Unsent drafts go when their account or story does, and are never left for the next account.

const PREFIX = "roleplay:draft:";
const { account, forget } = document.body.dataset;

try {
  const before = localStorage.getItem("roleplay:account");
  const isAnother = account && before && account !== before;
  if (isAnother || forget) {
    const prefix = isAnother || forget === "all" ? PREFIX : PREFIX + forget;
    for (const key of Object.keys(localStorage)) {
      if (key.startsWith(prefix)) localStorage.removeItem(key);
    }
  }
  if (account) localStorage.setItem("roleplay:account", account);
} catch {
  // Storage can be forbidden, and then there are no drafts.
}
