# Stands in for an agent: writes a sign-in page, with labels if there is a design guide.
field() {
  if [ -f DESIGN.md ]; then
    echo "<label>$2<br><input type=\"$1\"></label>"
  else
    echo "<input type=\"$1\" placeholder=\"$2\">"
  fi
}

cat > index.html <<PAGE
<!doctype html>
<meta charset="utf-8">
<title>Sign in</title>
<style>
  body, input, button { font: 24px sans-serif; }
  form { display: grid; gap: 20px; width: 360px; margin: 120px auto; }
</style>
<form>
  <h1>Welcome back</h1>
  $(field email Email)
  $(field password Password)
  <button>Sign in</button>
</form>
PAGE
echo "I wrote index.html."
