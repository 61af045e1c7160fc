"""Google's Gemini API. Nothing is translated to it, since Google also serves chat."""
