<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.picker.Picker</id>
  <name>Picker</name>
  <summary>Launch a chat or a coding agent on a model that can really run</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Picker shows one live list of the models that your providers serve. It starts a chat or a coding agent
      on exactly the one you choose, and refuses anything else before launch, with choices to click.
    </p>
  </description>
  <launchable type="desktop-id">app.picker.Picker.desktop</launchable>
  <!-- Validators require a home page. The project has none, so this is in a domain reserved for examples. -->
  <url type="homepage">https://example.org/picker</url>
  <provides>
    <binary>picker</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
