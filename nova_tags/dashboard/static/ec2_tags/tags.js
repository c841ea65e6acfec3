/* The Tags panels and tabs. Handlers are on the document, as tabs load late. */
(function () {
  'use strict';

  var completions = null;

  function on(events, selector, handler) {
    $(document).on(events, '.ec2-tags ' + selector, handler);
  }

  /* Tabs, rows and the editor arrive after the page. */
  $(function watch() {
    function announce() { $(document).trigger('ec2-tags:shown'); }
    new MutationObserver(announce).observe(document.body, {childList: true, subtree: true});
    announce();
  });

  /* A narrow screen shows each row as a card, whose cells then need their headings. */
  $(document).on('ec2-tags:shown', function labelCells() {
    $('.ec2-tags :is(tbody, tfoot) > tr > :not([data-label])').attr('data-label', function () {
      var headings = this.closest('table').querySelectorAll('thead th');
      var after = $(this).nextAll().length;
      var heading = this.colSpan === 1 && headings[headings.length - 1 - after];
      return heading && !$(heading).children('.sr-only').length ? heading.textContent.trim() : '';
    });
  });

  on('focusin', '[data-complete]', function complete() {
    var $input = $(this);
    var $root = $input.closest('.ec2-tags');
    var $row = $input.closest('[data-row]');
    var $list = $('#ec2-tags-completions').empty();
    if (!$list.length) {
      $list = $('<datalist id="ec2-tags-completions">').appendTo('body');
    }
    $input.attr('list', $list.attr('id'));
    completions = completions || $.getJSON($root.attr('data-completions'));
    completions.done(function offer(answer) {
      if (!$input.is(':focus')) { return; }
      var values = new Map(answer.keys);
      var key = $row.attr('data-key') || $row.find('[data-complete=key]').val();
      var isWritten = $input.closest('form[method=get], [role=search]').length === 0;
      var texts = $input.attr('data-complete') === 'value' ? values.get(key) || [] :
        Array.from(values.keys()).filter(function (offeredKey) {
          return !(isWritten && /^aws:/i.test(offeredKey));
        });
      $list.empty().append(texts.map(function (text) { return new Option(text, text); }));
    });
  });

  on('click', '[data-add-row]', function addRow() {
    var $form = $(this).closest('[data-rows], form');
    var $template = $form.find('template');
    var $total = $form.find('[name$=TOTAL_FORMS]');
    var $row = $($template.html().trim().replace(/__prefix__/g, $total.val())).insertBefore($template);
    $(document).trigger('ec2-tags:shown');
    $row.find('input, select').first().trigger('focus');
    $total.val(Number($total.val()) + 1);
  });

  /* The ticks of a search are kept in the tab's storage, so that they outlast paging. */
  function selection() {
    var kept = JSON.parse(sessionStorage.getItem('ec2-tags-selection') || '{}');
    return new Set(kept.search === $('#selection').attr('data-selection') ? kept.ids : []);
  }

  function keepSelection(ids) {
    var kept = {search: $('#selection').attr('data-selection'), ids: Array.from(ids)};
    sessionStorage.setItem('ec2-tags-selection', JSON.stringify(kept));
  }

  on('change', '[data-select-all], #selection [name=selected]', function select() {
    var $boxes = $('#selection :checkbox[name=selected]');
    var ids = selection();
    if (this.name !== 'selected') { $boxes.prop('checked', this.checked); }
    $boxes.each(function () { ids[this.checked ? 'add' : 'delete'](this.value); });
    keepSelection(ids);
    showSelection();
  });

  $(window).on('pageshow', function () { setTimeout(showSelection); });
  $(showSelection);

  function showSelection() {
    var $form = $('#selection[data-selection]');
    if ($('.ec2-tags [data-applied]').length) { sessionStorage.removeItem('ec2-tags-selection'); }
    if (!$form.length) { return; }
    var ids = selection();
    var count = ids.size;
    $form.find('[type=hidden][name=selected]').remove();
    $form.find('[name=selected]').each(function () { this.checked = ids.delete(this.value); });
    ids.forEach(function (id) { $('<input type="hidden" name="selected">').val(id).appendTo($form); });
    $('[data-needs-selection]').prop('disabled', !count);
    $('[data-selected-count]').text(count ? interpolate(gettext('%s selected'), [count]) : '');
  }

  /* The views know a form that is sent twice, but the second answer could come first. */
  on('submit', 'form[method=post]:not([data-save])', function sendOnce(event) {
    var $form = $(this);
    if ($form.data('sent')) { event.preventDefault(); }
    $form.data('sent', true);
    $(window).one('pageshow', function () { $form.data('sent', false); });
  });

  on('input', 'form :input', function dropStalePreview() {
    $('.ec2-tags [data-preview]').remove();
  });

  on('submit', 'form[data-save]', function save(event) {
    var $editor = $(this).closest('[data-editor]');
    var $button = $(this).find('[type=submit]').prop('disabled', true);
    event.preventDefault();
    $.post($(this).attr('action'), $(this).serialize()).done(function show(html) {
      completions = null;
      $(html.trim()).replaceAll($editor).find('[data-outcome]').trigger('focus');
    }).fail(function explain(xhr) {
      var problem = xhr.responseJSON && xhr.responseJSON.problem ||
        gettext('Unable to save the tags. Check that you are still logged in.');
      $button.prop('disabled', false);
      $editor.find('[data-outcome]')
        .html($('<div class="notice bg-danger" role="alert">').text(problem))
        .trigger('focus');
    });
  });
})();
