"""From an attachment to text: fetch, sanitise, read, scan, describe."""
